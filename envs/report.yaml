# Apart from core, so that a change here never reruns preprocessing, and with it all training.
name: report
channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy>=2
  - scipy>=1.13
  - nibabel>=5.3
  - python-isal>=1.7
  - pydantic>=2.9
  - statsmodels>=0.14
  - jinja2>=3.1
  - matplotlib-base>=3.10
  - pillow>=10
  - pip
  - pip:
      - simpleitk>=2.4
