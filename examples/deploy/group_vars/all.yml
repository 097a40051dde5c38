---
handoff_variables:
  ami: "{{ ami }}"
  web_count: "{{ web_count | default(2) }}"

handoff_ecs_services:
  api_count:
    service: aws_ecs_service.api
    minimum: 2

handoff_roles:
  tag_Role_web: [web]

handoff_destroy_tasks: drain.yml
