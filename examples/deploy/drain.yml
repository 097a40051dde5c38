---
- name: Leave the cluster
  handoff.terraform.remote_exec:
    inline:
      - echo left {{ tf_id | quote }} >> history
