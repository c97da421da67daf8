# The lesion-gated hybrid on MAMA-MIA (1,506 patients). It needs a GPU.
# Paths are relative to the folder that you run in.
studies:
  mama-mia:
    organ: breast
    data: data/MAMA-MIA
    # The data set's own 1,200 and 306 patients. 120 of the 1,200 validate.
    split: data/MAMA-MIA/train_test_splits.csv
    scale: paper
    methods: [hybrid, hybrid-oracle, unet, pix2pixhd]
