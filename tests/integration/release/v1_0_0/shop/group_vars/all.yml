handoff_variables:
  names: [web-0, web-1]
handoff_roles:
  tf_created: [web]
handoff_gather_facts: false
handoff_cloud_init: false
