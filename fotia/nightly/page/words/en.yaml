# The words of the nightly page. To translate it, copy this file, translate what follows each colon, and name the copy
# under `nightly.language`. Leave the keys, and whatever stands in {braces}, as they are. Days and numbers are written
# as the locale writes them.
locale: en-GB
language_name: English
title: Wildfire danger
rehearsal: REHEARSAL
language: Language
print: Print the briefing
needs_scripts: With JavaScript, this page has a map to explore, the districts and past days.
classes: [Low, Medium, High, Very high, Extreme]
one_in: "1 in {count}"

days:
  label: Days
  today: Today
  tomorrow: Tomorrow
  other: Other days
  previous: The day before
  next: The day after
  issued: "Issued on {time}, local time."
  summary: "Districts at very high or extreme danger: {count} of {total}."
  summary_of_land: "Land at very high or extreme danger: {share}."

warnings:
  past_day: "This map is for a day that has passed: {day}."
  overdue: "This page is out of date. New maps were due by {time}, and have not come."
  failed: "The update of {time} failed, so these maps may be old."
  degraded: "Part of the update of {time} failed, so some of this page may be missing or old."
  no_map_yet: "There is no map yet. The update of {time} failed."
  cause: Cause
  newer: Newer maps have been issued.
  no_such_day: "There is no map for {day}."
  not_loaded: "The map for {day} could not be loaded."
  reload: Reload
  go_to_newest: Show the current map

notes:
  rehearsal: This is a rehearsal, and not a real forecast.
  late: This map was made after its day had begun, to make up for a missed night.
  old_forecast: "The newest weather forecast had not arrived, so this map uses that of {day}."
  carried_forward: "{input}: no new data had arrived, so this map uses that of {day}."
  missing: "{input}: there is no data for {day}, so this map does without it."
  holes: "{input}: there is no data for {share} of the mapped land."
  unusual: "{input}: the values are far beyond any that the model has learned from, so this map may be wrong."
  short_history: "Too few earlier days are known, so this map does without some of its inputs: {group}."
  no_fwi: "Map squares that have no Fire Weather Index, and perhaps no weather data: {cells}."
  fwi_too_low: The Fire Weather Index is likely too low, because it has not yet followed the weather for long enough.
  fwi_only: These classes come from the Fire Weather Index alone, and not from the forecast model.

# By the name of the feed, or of the variable in the cube. Add your own.
inputs:
  forecast: Weather forecast
  weather: Past weather
  detections: Fires seen by satellites
  burned_ha: Recorded fires
  cube: All data
  lst_day: Ground temperature by day, from satellites
  lst_night: Ground temperature by night, from satellites
  ndvi: Greenness of the plants, from satellites
  sminx: Moisture of the soil
  max_t2m: Highest air temperature
  max_d2m: Dew point
  max_sp: Air pressure
  max_tp: Rain
  max_wind_speed: Strongest wind
  min_rh: Lowest humidity
  fwi: Fire Weather Index
  official_class: Official danger class

# By the group's name in the profile. Add your own.
reasons:
  wind: wind
  dryness: dryness
  heat: heat
  fire weather: fire weather
  recent fires: recent fires
  past fires: fires of past years
  land: type of land
  vegetation: state of the plants
  pressure: air pressure
  official class: official danger class
  place: location
  people: people and roads
  season: time of year

layers:
  danger: Danger
  danger_about: The classes are fixed, so a quiet day looks quiet.
  chance: Chance of fire
  chance_about: "The chance of fire during the day in one map square, of about {area} km²."
  fwi: Fire weather (FWI)
  fwi_about: The Fire Weather Index rates heat, dryness and wind. It knows nothing of the land or of people.
  change: Change
  change_about: The danger class against the day before.
  spread: Doubt
  spread_about: How far the model's members disagree, in points out of 100.
  points: "{points} out of 100"
  below: "below {limit}"
  above: "above {limit}"
  between: "{low} to {high}"
  up: "up {count}"
  down: "down {count}"
  up_or_more: "up {count} or more"
  down_or_more: "down {count} or more"
  same: no change
  raised_by: Raised by
  lowered_by: Lowered by

weather:
  for_the_season: FWI for the season
  higher_than: "higher than on {share} of days"
  wind: Strongest wind
  humidity: Lowest humidity
  temperature: Highest temperature
  rain: Rain

feeds:
  heading: The data behind the maps
  made_on: "{input}: made on {day}"
  up_to: "{input}: up to {day}"
  none: "{input}: none yet"

districts:
  heading: Districts
  order: The highest danger comes first, and within a class the highest chance of fire.
  order_by_fwi: The highest danger comes first, and within a class the highest Fire Weather Index.
  name: District
  mean_chance: Chance of fire per square
  high_land: Land at high or worse
  mean_fwi: Average FWI
  not_mapped: No mapped land

fires:
  heading: Fires of this day
  fire: "Fire {number}"
  legend: fire
  where: Where
  size: Size
  cells: Map squares
  forecast: Danger forecast there
  none: No fire was recorded on this day.
  not_known: The fires of this day are not known yet.

downloads:
  heading: Files of this day
  earlier: "Earlier map, issued on {time}"

# By the file's name.
files:
  map.png: Picture (PNG)
  districts.csv: Districts, for a spreadsheet (CSV)
  districts.geojson: Districts, for a GIS (GeoJSON)
  danger.tif: Danger classes (GeoTIFF)
  probability.tif: Chance of fire (GeoTIFF)
  map.nc: All layers (netCDF)

score:
  heading: How well the maps have done
  about: "Of the map squares that had a fire, this share lay in the land that was rated highest that day. Days counted: {days}. Squares with fire: {cells}. With few fires these shares are rough. Late maps do not count."
  rehearsal: A rehearsal may use weather that was observed later, so this is no measure of skill.
  none: No fire is known yet on a day that was mapped in time.
  by_lead: By how far ahead the map was made
  days_ahead: Days ahead
  rated_by: Rated by
  top: "Top {share} of land"
  map: This map
  fwi: Fire weather (FWI)
  random: Picking at random

past:
  heading: Past days
  day: Day
  land: Land by danger
  cells: Squares with fire
  top: In the top 10% of land
  fwi_top: In the FWI's top 10%
  late: late
  not_known: not known

help:
  heading: How to read this page
  district_class: A district's danger is the highest class that a tenth of its mapped land reaches.
  chance: Fire is rare in any one square, so its chance is small even on a dangerous day. Use it to compare places and days.
  least_fire: "Only fires of {size} or more count."
  reasons: The reasons are what raised or lowered the model's rating, against an ordinary place and day. They need not be what causes a fire.
  link: The address follows the map. Copy it to send someone what you see.

briefing:
  highest: The districts at the highest danger
  all: "All {total} districts"

viewer:
  layer: What the map shows
  search: Find a district or a place
  nothing_found: Nothing has that name.
  zoom_in: Zoom in
  zoom_out: Zoom out
  whole_map: Show the whole map
  map_label: Map. Arrow keys move it, plus and minus zoom, and Enter describes the middle.
  details: Details
  hint: Point at the map, or touch it, to see the danger there and the reasons for it.
  no_map: There is no map for this day.
  this_cell: This map square
  not_mapped: Not mapped
  district: District
  near: "{km} km from {place}"
  kilometres: "{km} km"
  compass: ["N", "S", "E", "W"]
  ground: [no data, water, land outside the region, land not mapped]
  filter: Filter
  rows_shown: "{shown} of {total} rows"
  show_all: "Show all {total} rows"
  show_fewer: Show fewer
