"""Which steps run on which inputs."""
