# The demo: minutes on two cores, for phantoms. What is not here is as in paper.yaml.
split_shares: {val: 0.05, test: 0.5}
phantoms: 40
recalibration: {patients: 12}
lpips: null
batches: 1
resources: {threads: 1, memory_mb: 2000, minutes: 10, training_minutes: 10}

brain:
  fading: {phantoms: 40, visibilities: [0.8, 0.6, 0.4]}
  guard: {score: adaptive}
  prior:
    folds: 2
    network: {base_features: 8, max_features: 32, largest_patch: 48, batch_size: 6}
    training: &nnunet {epochs: 20, steps_per_epoch: 10, learning_rate: 0.05, momentum: 0.9}
  score: &volumes
    network: {base_features: 8, max_features: 16, largest_patch: 24, batch_size: 2}
    training: {<<: *nnunet, epochs: 40, learning_rate: 0.1}
  reader: *volumes

  yoda:
    network: {channels: [16, 16, 16], attention_levels: 0, norm_groups: 4, head_channels: 16, canvas: 48}
    base: &adam
      steps: 300
      warmup_steps: 20
      learning_rate: 5.0e-3
      batch_size: 4
      micro_batch_size: 4
      ema_decay: 0.9
      ema_start: 50
    fine_tuning: {<<: *adam, steps: 300, learning_rate: 3.0e-3}
    guidance: {snapshots: 2}

  translation:
    network: {base_features: 8, max_features: 8, largest_patch: 24, batch_size: 2}
    base: {<<: *nnunet, learning_rate: 0.1}
    fine_tuning: {<<: *nnunet, epochs: 10}
    guidance: {snapshots: 2}
    tile_steps: [0.75]

breast:
  phantoms: 80
  split_shares: {val: 0.1, test: 0.3}
  prior:
    folds: 2
    network: &unet {width: 8, depth: 2, norm_groups: 2}
    training: {epochs: 50, batch_size: 4, learning_rate: 1.0e-2, patience: null}
  unet:
    network: *unet
    training: {epochs: 40, batch_size: 4, learning_rate: 1.0e-2}
  refiners:
    network: *unet
    contrast: {epochs: 12, batch_size: 4, learning_rate: 3.0e-3}
    tumour: {epochs: 6, batch_size: 4, learning_rate: 1.0e-3}
  pix2pixhd:
    generator: {width: 8, downsamplings: 2, blocks: 2}
    discriminator: {width: 8, downsamplings: 2}
    base: {epochs: 30, batch_size: 4, learning_rate: 4.0e-3, discriminator_learning_rate: 1.0e-3}
    fine_tuning: {epochs: 2, batch_size: 4, learning_rate: 1.0e-3, discriminator_learning_rate: 1.0e-3}
  baselines: &gan
    generator: {width: 8, depth: 3, norm_groups: 2}
    discriminator: {width: 8, downsamplings: 2}
    training: &gan_epochs
      {epochs: 32, batch_size: 4, learning_rate: 5.0e-3, discriminator_learning_rate: 1.0e-3}
  edls:
    areas: {<<: *gan, training: {<<: *gan_epochs, epochs: 4, discriminator_learning_rate: 1.0e-4}}
    synthesis:
      <<: *gan
      discriminator: {width: 8, downsamplings: 1}
      training: {<<: *gan_epochs, epochs: 28, discriminator_learning_rate: 2.0e-4}
    threshold: 0.05
    # The other reading of the paper's two weights, which did better on phantoms.
    image_weight: 6
    supervision_weight: 1
  reader:
    network: {base_features: 8, max_features: 32, largest_patch: 64, batch_size: 4}
    training: {<<: *nnunet, epochs: 25}
