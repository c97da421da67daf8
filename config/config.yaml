# The demo. A file of your own replaces it; docs/studies.md lists the settings.
studies:
  brain-demo:
    organ: brain
    data: phantoms
    scale: tiny
