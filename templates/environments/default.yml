name: switchboard-starter
description: Where the starter team works. It can reach package registries, and no other host.
config:
  type: cloud
  networking:
    type: limited
    allow_package_managers: true
