name: core
channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy>=2
  - scipy>=1.13
  - scikit-image>=0.25
  - nibabel>=5.3
  - python-isal>=1.7
  - pydantic>=2.9
  - pip
  - pip:
      - simpleitk>=2.4
      - highdicom>=0.25
