# The Guide and Guard study on BraTS 2023 GLI (1,251 cases). It needs a GPU.
# Paths are relative to the folder that you run in.
studies:
  glioma:
    organ: brain
    data: data/BraTS2023-GLI
    scale: paper
    methods: [guide, guide-fast, guide-no-prior, painted, yoda, nnunet-l1]
    second_reader: true
    # For the paper's Table 2, name other labelled cohorts.
    # external: {meningioma: data/BraTS2023-MEN}
    # For the paper's own patients, copy these two files from github.com/genmilab/Guide-Guard.
    # split: splits/brats23gli_split_v1.csv
    # folds: splits/brats23gli_train_folds_v1.csv
