members = { stays = "1", comes = "1", "is replaced" = "2" }
