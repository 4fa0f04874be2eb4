"""The worker: it takes jobs from each workspace's queue and does what needs a model."""
