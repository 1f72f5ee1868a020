from splitroute_cli.main import main

main(prog_name="splitroute")
