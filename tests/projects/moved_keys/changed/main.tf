resource "terraform_data" "node" {
  for_each = toset(["old", "new"])
  provisioner "local-exec" {
    command = "echo created >> out/log"
  }
}

moved {
  from = terraform_data.node[0]
  to   = terraform_data.node["old"]
}
