# The pause holds back a resource that has no steps, and so the data source behind that.
resource "null_resource" "settle" {
  provisioner "local-exec" {
    command = "sleep 1; echo settled >> out/log"
  }
}

resource "terraform_data" "service" {
  triggers_replace = null_resource.settle.id
}

data "external" "seen" {
  query   = { service = terraform_data.service.id }
  program = ["sh", "-c", "printf '{\"lines\": \"%s\"}' $(grep -c settled out/log)"]
}

output "seen" { value = data.external.seen.result.lines }
