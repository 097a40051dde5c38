echo one >> log
