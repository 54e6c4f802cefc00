name: switchboard-starter
description: Where the starter team works. It can reach package registries, GitHub, GitLab and Bitbucket.
config:
  type: cloud
  networking:
    type: limited
    # This opens the three code hosts too, to which a command can send data as well as fetch it.
    allow_package_managers: true
    # Other hosts, for commands and for the web tools.
    # allowed_hosts: [docs.example.com]
