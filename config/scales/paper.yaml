# The published sizes and schedules. The other scales change only numbers from here.
seed: 0
split_shares: {val: 0.1, test: 0.2}
phantoms: 48
recalibration: {patients: 40, draws: 200}
lpips: alex
batches: 6
resources: {threads: 8, memory_mb: 32000, gpu: 1, minutes: 240, training_minutes: 1440}

brain:
  guard: {score: g}
  fading: {phantoms: 100, visibilities: [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]}
  prior:
    folds: 5
    network: &planned {base_features: 32, max_features: null, largest_patch: null, batch_size: null}
    training: &nnunet {epochs: 250, steps_per_epoch: 250, learning_rate: 0.01, momentum: 0.99}
  score: {network: *planned, training: *nnunet}
  reader: {network: *planned, training: *nnunet}

  yoda:
    network:
      channels: [128, 128, 256, 256, 512]
      attention_levels: 3
      norm_groups: 32
      head_channels: 128
      canvas: 224
    base: &adam
      steps: 100000
      warmup_steps: 500
      learning_rate: 1.0e-4
      final_learning_rate: 1.0e-6
      batch_size: 96
      micro_batch_size: 16
      ema_decay: 0.999
      ema_start: 1000
    fine_tuning: {<<: *adam, steps: 25000}
    guidance: {prior_dropout: 0.15, mse_weight: 1, segmentation_weight: 0.005, snapshots: 5}

  translation:
    network: *planned
    base: {<<: *nnunet, epochs: 1000}
    fine_tuning: {<<: *nnunet, epochs: 400, learning_rate: 1.0e-4}
    guidance: {prior_dropout: 0.15, mse_weight: 5, segmentation_weight: 0.05, snapshots: 8}
    runs: 2
    tile_steps: [0.5, 0.3]

  fusion: {yoda_weight: 0.5}

breast:
  prior:
    folds: 5
    network: &unet {width: 32, depth: 4, norm_groups: 8}
    training: &epochs {epochs: 60, batch_size: 8, learning_rate: 3.0e-4, patience: 15}
  unet:
    network: *unet
    training: {<<: *epochs, epochs: 80}
  refiners:
    network: *unet
    contrast: {<<: *epochs, epochs: 40, learning_rate: 1.0e-4}
    tumour: {<<: *epochs, epochs: 20, learning_rate: 1.0e-5}
  pix2pixhd:
    generator: {width: 64, downsamplings: 4, blocks: 9}
    discriminator: {width: 64, downsamplings: 3, scales: 2}
    base: &game
      epochs: 200
      batch_size: 8
      learning_rate: 2.0e-4
      discriminator_learning_rate: 2.0e-4
      patience: null
    fine_tuning:
      {<<: *game, epochs: 30, learning_rate: 2.0e-5, discriminator_learning_rate: 5.0e-5, patience: 10}
  # The paper gives no sizes or schedules. EDLS's two stages share the epochs of one baseline.
  baselines: &gan
    generator: *unet
    discriminator: {width: 64, downsamplings: 3, scales: 1}
    training: &gan_epochs {<<: *game, epochs: 100, batch_size: 4}
  edls:
    areas: {<<: *gan, training: {<<: *gan_epochs, epochs: 25}}
    synthesis: {<<: *gan, training: {<<: *gan_epochs, epochs: 75}}
    threshold: 0.1
    image_weight: 1
    supervision_weight: 6
  reader: {network: *planned, training: *nnunet}
