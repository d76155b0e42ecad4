# @package _global_
# The plain run is config.yaml as it stands.
