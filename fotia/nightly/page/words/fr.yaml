# French, translated by a language model from en.yaml, which says how to make a file of your own.
locale: fr
language_name: Français
title: Danger de feux de forêt
rehearsal: EXERCICE
language: Langue
print: Imprimer le bulletin
needs_scripts: Avec JavaScript, cette page offre une carte à explorer, les secteurs et les jours passés.
classes: [Faible, Modéré, Élevé, Très élevé, Extrême]
one_in: "1 sur {count}"

days:
  label: Jours
  today: Aujourd’hui
  tomorrow: Demain
  other: Autres jours
  previous: Jour précédent
  next: Jour suivant
  issued: "Émis le {time}, heure locale."
  summary: "Secteurs en danger très élevé ou extrême : {count} sur {total}."
  summary_of_land: "Surface en danger très élevé ou extrême : {share}."

warnings:
  past_day: "Cette carte concerne un jour passé : {day}."
  overdue: "Cette page n’est plus à jour. De nouvelles cartes étaient attendues le {time} et ne sont pas arrivées."
  failed: "La mise à jour du {time} a échoué ; ces cartes sont peut-être anciennes."
  degraded: "Une partie de la mise à jour du {time} a échoué ; certains éléments peuvent manquer ou être anciens."
  no_map_yet: "Il n’y a pas encore de carte. La mise à jour du {time} a échoué."
  cause: Cause
  newer: Des cartes plus récentes ont été émises.
  no_such_day: "Il n’y a pas de carte pour le {day}."
  not_loaded: "La carte du {day} n’a pas pu être chargée."
  reload: Recharger
  go_to_newest: Voir la carte en vigueur

notes:
  rehearsal: Ceci est un exercice, et non une vraie prévision.
  late: Cette carte a été établie après le début de la journée, pour rattraper une nuit manquée.
  old_forecast: "La dernière prévision météo n’était pas arrivée ; cette carte utilise celle du {day}."
  carried_forward: "{input} : aucune donnée nouvelle n’était arrivée ; cette carte utilise celles du {day}."
  missing: "{input} : il n’y a pas de données pour le {day} ; cette carte a été établie sans elles."
  holes: "{input} : il n’y a pas de données sur {share} de la surface cartographiée."
  unusual: "{input} : les valeurs dépassent de loin celles que le modèle a apprises ; cette carte peut être fausse."
  short_history: "Trop peu de jours passés sont connus ; cette carte a été établie sans certaines données : {group}."
  no_fwi: "Carreaux sans indice forêt météo, et peut-être sans données météo : {cells}."
  fwi_too_low: L’indice forêt météo est sans doute trop bas, car il ne suit pas la météo depuis assez longtemps.
  fwi_only: Ces classes viennent du seul indice forêt météo, et non du modèle de prévision.

inputs:
  forecast: Prévision météo
  weather: Météo passée
  detections: Feux vus par satellite
  burned_ha: Feux recensés
  cube: Toutes les données
  lst_day: Température du sol le jour, par satellite
  lst_night: Température du sol la nuit, par satellite
  ndvi: Verdeur de la végétation, par satellite
  sminx: Humidité du sol
  max_t2m: Température maximale de l’air
  max_d2m: Point de rosée
  max_sp: Pression atmosphérique
  max_tp: Pluie
  max_wind_speed: Vent le plus fort
  min_rh: Humidité minimale
  fwi: Indice forêt météo
  official_class: Classe de danger officielle

reasons:
  wind: vent
  dryness: sécheresse
  heat: chaleur
  fire weather: indice forêt météo
  recent fires: feux récents
  past fires: feux des années passées
  land: occupation du sol et relief
  vegetation: végétation
  pressure: pression de l’air
  official class: classe de danger officielle
  place: situation géographique
  people: population et routes
  season: période de l’année

layers:
  danger: Danger
  danger_about: "Les classes sont fixes : une journée calme paraît calme."
  chance: Probabilité de feu
  chance_about: "La probabilité d’un feu dans la journée sur un carreau de la carte, d’environ {area} km²."
  fwi: Météo (IFM)
  fwi_about: L’indice forêt météo (IFM, ou FWI) tient compte de la chaleur, de la sécheresse et du vent. Il ignore le terrain et la population.
  change: Évolution
  change_about: La classe de danger par rapport à la veille.
  spread: Incertitude
  spread_about: Le désaccord entre les membres du modèle, en points sur 100.
  points: "{points} sur 100"
  below: "moins de {limit}"
  above: "plus de {limit}"
  between: "{low} à {high}"
  up: "hausse de {count}"
  down: "baisse de {count}"
  up_or_more: "hausse de {count} ou plus"
  down_or_more: "baisse de {count} ou plus"
  same: stable
  raised_by: Accru par
  lowered_by: Réduit par

weather:
  for_the_season: IFM pour la saison
  higher_than: "plus élevé que sur {share} des jours"
  wind: Vent le plus fort
  humidity: Humidité minimale
  temperature: Température maximale
  rain: Pluie

feeds:
  heading: Les données des cartes
  made_on: "{input} : émise le {day}"
  up_to: "{input} : jusqu’au {day}"
  none: "{input} : rien pour l’instant"

districts:
  heading: Secteurs
  order: Le danger le plus élevé vient en premier puis, dans une même classe, la plus forte probabilité de feu.
  order_by_fwi: Le danger le plus élevé vient en premier puis, dans une même classe, le plus fort indice forêt météo.
  name: Secteur
  mean_chance: Probabilité par carreau
  high_land: Surface en danger élevé ou plus
  mean_fwi: IFM moyen
  not_mapped: Non cartographié

fires:
  heading: Feux de ce jour
  fire: "Feu {number}"
  legend: feu
  where: Lieu
  size: Taille
  cells: Carreaux
  forecast: Danger prévu sur place
  none: Aucun feu n’a été recensé ce jour-là.
  not_known: Les feux de ce jour ne sont pas encore connus.

downloads:
  heading: Fichiers de ce jour
  earlier: "Carte précédente, émise le {time}"

files:
  map.png: Image (PNG)
  districts.csv: Secteurs, pour un tableur (CSV)
  districts.geojson: Secteurs, pour un SIG (GeoJSON)
  danger.tif: Classes de danger (GeoTIFF)
  probability.tif: Probabilité de feu (GeoTIFF)
  map.nc: Toutes les couches (netCDF)

score:
  heading: Les résultats des cartes
  about: "Parmi les carreaux touchés par un feu, la part qui se trouvait dans la surface jugée la plus dangereuse ce jour-là. Jours comptés : {days}. Carreaux touchés : {cells}. Avec peu de feux, ces parts sont approximatives. Les cartes tardives ne comptent pas."
  rehearsal: Un exercice peut utiliser une météo observée après coup ; il ne mesure donc pas la qualité des cartes.
  none: Aucun feu n’est encore connu pour un jour cartographié à temps.
  by_lead: Selon l’échéance de la carte
  days_ahead: Jours d’avance
  rated_by: Selon
  top: "Les {share} les plus exposés"
  map: Cette carte
  fwi: Météo (IFM)
  random: Choix au hasard

past:
  heading: Jours passés
  day: Jour
  land: Surface par danger
  cells: Carreaux touchés
  top: Dans les 10 % les plus exposés
  fwi_top: Dans les 10 % les plus exposés selon l’IFM
  late: en retard
  not_known: inconnu

help:
  heading: Comment lire cette page
  district_class: Le danger d’un secteur est la plus haute classe qu’atteint un dixième de sa surface cartographiée.
  chance: Un feu est rare sur un carreau donné ; sa probabilité reste donc faible même un jour dangereux. Elle sert à comparer les lieux et les jours.
  least_fire: "Seuls comptent les feux de {size} ou plus."
  reasons: Les facteurs sont ce qui a relevé ou abaissé l’estimation du modèle, par rapport à un lieu et un jour ordinaires. Ce ne sont pas forcément les causes d’un feu.
  link: L’adresse suit la carte. Copiez-la pour envoyer ce que vous voyez.

briefing:
  highest: Les secteurs où le danger est le plus élevé
  all: "Tous les secteurs ({total})"

viewer:
  layer: Ce que montre la carte
  search: Chercher un secteur ou un lieu
  nothing_found: Aucun résultat pour ce nom.
  zoom_in: Zoomer
  zoom_out: Dézoomer
  whole_map: Voir toute la carte
  map_label: Carte. Les flèches la déplacent, plus et moins changent l’échelle, et Entrée décrit le centre.
  details: Détails
  hint: Pointez ou touchez la carte pour voir le danger à cet endroit et ses facteurs.
  no_map: Il n’y a pas de carte pour ce jour.
  this_cell: Ce carreau
  not_mapped: Non cartographié
  district: Secteur
  near: "{place}, à {km} km"
  kilometres: "{km} km"
  compass: ["N", "S", "E", "O"]
  ground: [pas de données, eau, terres hors de la région, terres non cartographiées]
  filter: Filtrer
  rows_shown: "{shown} lignes sur {total}"
  show_all: "Voir les {total} lignes"
  show_fewer: Voir moins
