---
argument_specs:
  main:
    short_description: Make the plan, or open the approved one, and fill the groups
    description:
      - Plans each project of the inventory file, prints what will happen to which host, and sets C(handoff_plan).
      - Fills the groups C(tf_destroying), C(tf_replacing), C(tf_updating), C(tf_creating), C(tf_created) and C(tf_updated).
      - Run it on localhost. Its variables and its C(environment) hold for all later roles of this collection.
    author: The handoff.terraform maintainers
    version_added: 1.1.0
    options:
      handoff_variables:
        description: Terraform's variables.
        type: dict
      handoff_variables_files:
        description: Files of Terraform's variables.
        type: list
        elements: str
      handoff_replace:
        description: Addresses of resources to replace.
        type: list
        elements: str
      handoff_targets:
        description: Change only these resources, and what they depend on.
        type: list
        elements: str
      handoff_check_destroy:
        description: Refuse a plan that destroys or replaces anything.
        type: bool
      handoff_destroy:
        description: Plan to destroy everything.
        type: bool
      handoff_confirm_destroy:
        description: Must be V(true) or V(yes) for that plan to be applied.
        type: str
      handoff_ecs_services:
        description: Terraform variables, each with the ECS service whose live count it gets.
        type: dict
      handoff_save_plan:
        description: Where to save the plan. With several sources it is a folder.
        type: path
      handoff_save_summary:
        description: Where to save a summary that holds no secret. It is Markdown, or JSON if the name ends in C(.json).
        type: path
      handoff_plan_file:
        description: Apply this saved plan, or resume it, and nothing else.
        type: path
      handoff_plan_only:
        description: Save and print the plan, and end the playbook there. The summary then shows this playbook's batches.
        type: bool
        version_added: 1.2.0
      handoff_hold:
        description: Address patterns of more resources and data sources to hold. One that starts with V(!) is not held.
        type: list
        elements: str
        version_added: 1.2.0
      handoff_lease_timeout:
        description: How long to wait for another deployment that is alive, in seconds or as in V(30m). By default not at all.
        type: raw
        version_added: 1.2.0
      handoff_progress_path:
        description: A folder for the record. By default the record is beside the state.
        type: path
      handoff_inventory:
        description: An inventory to read besides those of the command line. It is for AWX, which writes that line itself.
        type: path
      handoff_sources:
        description: Names of the inventory's sources to deploy. By default all are.
        type: list
        elements: str
      handoff_per_source:
        description: Settings by the name of a source, such as C(variables). Their names lack the prefix C(handoff_).
        type: dict
      handoff_serial:
        description: In a playbook that only plans, the C(serial) for which to print the batches.
        type: list
        elements: str
      handoff_roll_updates:
        description: Whether those batches hold the machines that change in place too.
        type: bool
      handoff_binary_path:
        description: The program to run. By default it is the inventory's C(binary_path).
        type: str
      handoff_include_sensitive:
        description: Return the values of sensitive outputs.
        type: bool
      handoff_plugin_paths:
        description: Folders from which C(init) takes providers.
        type: list
        elements: str
      handoff_init_reconfigure:
        description: Run C(init) with C(-reconfigure).
        type: bool
      handoff_provider_upgrade:
        description: Run C(init) with C(-upgrade).
        type: bool
      handoff_parallelism:
        description: How many resources Terraform changes at a time.
        type: int
      handoff_lock:
        description: Whether Terraform locks the state. By default it does.
        type: bool
      handoff_lock_timeout:
        description: How long to wait for the lock, in seconds or as in V(5m). After the plan, the default is ten minutes.
        type: raw
