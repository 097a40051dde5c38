---
- name: Record which machines are done
  handoff.terraform._deploy:
    step: finish
  run_once: true # noqa: run-once[task]
  when: not ansible_check_mode
