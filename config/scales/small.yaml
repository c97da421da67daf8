# Half an hour on two cores, for a few dozen patients at 2 mm. What is not here is as in paper.yaml.
split_shares: {val: 0.1, test: 0.4}
lpips: null
batches: 1
resources: {threads: 1, memory_mb: 4000, minutes: 30, training_minutes: 60}

brain:
  guard: {score: adaptive}
  prior:
    network: {base_features: 8, max_features: 64, largest_patch: 96, batch_size: 8}
    training: {epochs: 35, steps_per_epoch: 20, learning_rate: 0.07, momentum: 0.9}
  score:
    network: &volumes {base_features: 8, max_features: 64, largest_patch: 32, batch_size: 2}
    training: {epochs: 100, steps_per_epoch: 20, learning_rate: 0.05, momentum: 0.9}
  reader:
    network: *volumes
    training: {epochs: 180, steps_per_epoch: 20}

  yoda:
    network: {channels: [16, 32, 32], attention_levels: 0, norm_groups: 4, head_channels: 32, canvas: 80}
    base: &adam
      steps: 2500
      warmup_steps: 125
      learning_rate: 2.0e-3
      final_learning_rate: 1.0e-5
      batch_size: 4
      micro_batch_size: 4
      ema_decay: 0.995
      ema_start: 500
    fine_tuning: {<<: *adam, learning_rate: 1.5e-3}
    guidance: {snapshots: 2}

  translation:
    network: {base_features: 8, max_features: 32, largest_patch: 48, batch_size: 2}
    base: {epochs: 45, steps_per_epoch: 10, learning_rate: 0.05, momentum: 0.9}
    fine_tuning: {epochs: 16, steps_per_epoch: 10, learning_rate: 0.02, momentum: 0.9}
    guidance: {snapshots: 2}
    runs: 1
    tile_steps: [0.5]

  # On a CPU's budget the 3D member is much the weaker of the two.
  fusion: {yoda_weight: 0.8}

breast:
  prior:
    network: &unet {width: 8, depth: 4, norm_groups: 2}
    training: {epochs: 30, batch_size: 4, learning_rate: 5.0e-3}
  unet:
    network: *unet
    training: {epochs: 40, batch_size: 4, learning_rate: 5.0e-3}
  refiners:
    network: *unet
    contrast: {epochs: 15, batch_size: 4, learning_rate: 2.0e-3}
    tumour: {epochs: 10, batch_size: 4, learning_rate: 5.0e-4}
  pix2pixhd:
    generator: {width: 8, downsamplings: 3, blocks: 3}
    discriminator: {width: 8}
    base: {epochs: 40, batch_size: 4, learning_rate: 2.0e-3, discriminator_learning_rate: 1.0e-3}
    fine_tuning: {epochs: 3, batch_size: 4, learning_rate: 5.0e-4, discriminator_learning_rate: 5.0e-4}
  baselines: &gan
    generator: {width: 8, depth: 3, norm_groups: 2}
    discriminator: {width: 8, downsamplings: 2}
    training: &gan_epochs
      {epochs: 40, batch_size: 4, learning_rate: 5.0e-3, discriminator_learning_rate: 1.0e-3}
  edls:
    areas: {<<: *gan, training: {<<: *gan_epochs, epochs: 5, discriminator_learning_rate: 1.0e-4}}
    synthesis:
      <<: *gan
      discriminator: {width: 8, downsamplings: 1}
      training: {<<: *gan_epochs, epochs: 35, discriminator_learning_rate: 2.0e-4}
    threshold: 0.05
    # The other reading of the paper's two weights, which did better on phantoms.
    image_weight: 6
    supervision_weight: 1
  reader:
    network: {base_features: 8, max_features: 64, largest_patch: 128, batch_size: 4}
    training: {epochs: 100, steps_per_epoch: 20, learning_rate: 0.05, momentum: 0.9}
