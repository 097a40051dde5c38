group_variables:
  terraform:
    tf_outputs:
      cluster_name: shop-prod
      k8s_nodes:
        master: {id: i-d51180e1802fbc690, ip: 10.20.2.30}
        worker.eu-1: {id: i-f66d246c2a5abbbab, ip: 10.20.2.31}
      web_ips: [10.20.1.20, 10.20.1.21, 10.20.1.22]
    tf_source: estate
    tf_workspace: default
groups:
  tag_Environment_prod: [bastion, web-0, web-1, web-2, db-orders-0, db-orders-1, db-users-0, db-users-1]
  tag_Environment_staging: [k8s-master, k8s-worker.eu-1]
  tag_Name_bastion: [bastion]
  tag_Name_db_orders_0: [db-orders-0]
  tag_Name_db_orders_1: [db-orders-1]
  tag_Name_db_users_0: [db-users-0]
  tag_Name_db_users_1: [db-users-1]
  tag_Name_k8s_master: [k8s-master]
  tag_Name_k8s_worker_eu_1: [k8s-worker.eu-1]
  tag_Name_web: [web-0, web-1, web-2]
  tag_Note____7___7___: [k8s-master, k8s-worker.eu-1]
  tag_Owner_Équipe_Données: [k8s-master, k8s-worker.eu-1]
  tag_Project_shop: [bastion, jenkins, k8s-master, k8s-worker.eu-1, web-0, web-1, web-2, db-orders-0, db-orders-1, db-users-0,
    db-users-1]
  tag_Role_bastion: [bastion]
  tag_Role_db: [db-orders-0, db-orders-1, db-users-0, db-users-1]
  tag_Role_k8s: [k8s-master, k8s-worker.eu-1]
  tag_Role_web: [web-0, web-1, web-2]
  tag_kubernetes_io_cluster_shop_owned: [web-0, web-1, web-2]
  terraform: [bastion, jenkins, k8s-master, k8s-worker.eu-1, web-0, web-1, web-2, db-orders-0, db-orders-1, db-users-0, db-users-1]
hosts:
  bastion:
    ansible_host: 198.51.100.86
    tf_address: aws_instance.bastion
    tf_id: i-efdcc51f7b5a0e2ee
    tf_private_ip: 10.20.1.10
    tf_public_ip: 198.51.100.86
    tf_tags: {Environment: prod, Name: bastion, Project: shop, Role: bastion}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  db-orders-0:
    ansible_host: 10.20.2.50
    tf_address: module.db["orders"].aws_instance.this[0]
    tf_id: i-05108abbb6db99051
    tf_index: 0
    tf_module: module.db["orders"]
    tf_private_ip: 10.20.2.50
    tf_tags: {Environment: prod, Name: db-orders-0, Project: shop, Role: db}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  db-orders-1:
    ansible_host: 10.20.2.51
    tf_address: module.db["orders"].aws_instance.this[1]
    tf_id: i-c930e394c5cf5be04
    tf_index: 1
    tf_module: module.db["orders"]
    tf_private_ip: 10.20.2.51
    tf_tags: {Environment: prod, Name: db-orders-1, Project: shop, Role: db}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  db-users-0:
    ansible_host: 10.20.2.60
    tf_address: module.db["users"].aws_instance.this[0]
    tf_id: i-1a1edefff23c3ee8f
    tf_index: 0
    tf_module: module.db["users"]
    tf_private_ip: 10.20.2.60
    tf_tags: {Environment: prod, Name: db-users-0, Project: shop, Role: db}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  db-users-1:
    ansible_host: 10.20.2.61
    tf_address: module.db["users"].aws_instance.this[1]
    tf_id: i-974e2404d62baf605
    tf_index: 1
    tf_module: module.db["users"]
    tf_private_ip: 10.20.2.61
    tf_tags: {Environment: prod, Name: db-users-1, Project: shop, Role: db}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  jenkins:
    ansible_host: 10.20.2.40
    tf_address: aws_instance.jenkins
    tf_id: i-98fb2ec8ca5a52db2
    tf_private_ip: 10.20.2.40
    tf_tags: {Project: shop}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  k8s-master:
    ansible_host: 10.20.2.30
    tf_address: aws_instance.k8s["master"]
    tf_id: i-d51180e1802fbc690
    tf_index: master
    tf_private_ip: 10.20.2.30
    tf_tags: {Environment: staging, Name: k8s-master, Note: '{{ 7 * 7 }}', Owner: Équipe Données, Project: shop, Role: k8s}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  k8s-worker.eu-1:
    ansible_host: 10.20.2.31
    tf_address: aws_instance.k8s["worker.eu-1"]
    tf_id: i-f66d246c2a5abbbab
    tf_index: worker.eu-1
    tf_private_ip: 10.20.2.31
    tf_tags: {Environment: staging, Name: k8s-worker.eu-1, Note: '{{ 7 * 7 }}', Owner: Équipe Données, Project: shop, Role: k8s}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  web-0:
    ansible_host: 203.0.113.197
    tf_address: aws_instance.web[0]
    tf_id: i-e2c868957e7636154
    tf_index: 0
    tf_private_ip: 10.20.1.20
    tf_public_ip: 203.0.113.197
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  web-1:
    ansible_host: 203.0.113.9
    tf_address: aws_instance.web[1]
    tf_id: i-00ac2753d4b8e68d9
    tf_index: 1
    tf_private_ip: 10.20.1.21
    tf_public_ip: 203.0.113.9
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  web-2:
    ansible_host: 203.0.113.233
    tf_address: aws_instance.web[2]
    tf_id: i-1848b8c4bd6ba771d
    tf_index: 2
    tf_private_ip: 10.20.1.22
    tf_public_ip: 203.0.113.233
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
warnings: ['The machines of aws_autoscaling_group.workers are not in the inventory. To get them, set `autoscaling: true`.
    To do without them, set `machine_types: {aws_autoscaling_group: {skip_if: id}}`.']
