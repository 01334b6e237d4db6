from fotia.evaluation.report.sections.probabilities import reliability_chart as reliability_chart
