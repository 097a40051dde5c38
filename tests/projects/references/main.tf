resource "terraform_data" "one" { input = { name = "one", size = 3 } }

resource "terraform_data" "counted" {
  count = 11
  input = "c${count.index}"
}

resource "terraform_data" "none" { count = 0 }

resource "terraform_data" "keyed" {
  for_each = toset(["x", "y"])
  input    = upper(each.key)
}

data "external" "answer" {
  program = ["echo", "{\"text\": \"{{ 6 * 7 }}\"}"]
}

resource "null_resource" "it" {
  triggers = { all = join(",", terraform_data.counted[*].output) }
  provisioner "local-exec" {
    command = <<-EOT
      cat > out/seen <<'END'
      ${terraform_data.one.output.name} ${terraform_data.one.output.size + 1} ${terraform_data.counted[10].output}
      ${self.triggers.all} ${length(terraform_data.none)} ${terraform_data.keyed["y"].output}
      %{for key, item in terraform_data.keyed}${key}=${item.output} %{endfor}${data.external.answer.result.text}
      END
    EOT
  }
}
