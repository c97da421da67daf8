name: radiomics
channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy>=2
  # To build pyradiomics, which radiomics.post-deploy.sh installs.
  - c-compiler
  - setuptools<80
  - pip
  - pip:
      - frd-score==1.0.1
      - scikit-learn>=1.5
      - nibabel>=5.3
      - pydantic>=2.9
