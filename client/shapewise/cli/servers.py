"""The commands that start long-running processes."""

import argparse
from typing import Any

from shapewise_core.contract.operations import QUEUES, known_service
from shapewise_core.errors import UnavailableError


def add_data_dir(command: argparse.ArgumentParser) -> None:
    """The option that all commands which touch the store share."""
    command.add_argument(
        "--data-dir", dest="setting_data_dir", metavar="DIR", help="where models and jobs are kept"
    )


def add_commands(commands: Any) -> None:
    """Add ``serve``, and a command for each of its parts."""

    def add(name: str, run: Any, doc: str) -> argparse.ArgumentParser:
        command: argparse.ArgumentParser = commands.add_parser(name, help=doc, description=doc)
        command.set_defaults(run=run)
        add_data_dir(command)
        return command

    serve = add("serve", _serve, "Start everything on this machine.")
    serve.add_argument("--no-workers", action="store_true", help="leave jobs to `shapewise worker`")
    gateway = add("gateway", _gateway, "Start the gateway alone.")
    for command in (serve, gateway):
        command.add_argument(
            "--host", dest="setting_host", metavar="HOST", help="default 127.0.0.1"
        )
        command.add_argument(
            "--services", dest="setting_services", metavar="A,B", help="default: all of them"
        )
        for flag, name, default in (("--port", "port", 8000), ("--grpc-port", "grpc_port", 50051)):
            command.add_argument(
                flag, dest=f"setting_{name}", type=int, metavar="N", help=f"default {default}"
            )
    host = add("host", _host, "Start one service, or several, as a gRPC server.")
    host.add_argument("services", nargs="*", metavar="SERVICE", help="default: all")
    host.add_argument("--listen", metavar="ADDRESS", help="HOST:PORT or unix:PATH")
    worker = add("worker", _worker, "Start workers that run jobs.")
    worker.add_argument("--queue", choices=QUEUES, help="default: a worker for each")
    add("compile", _compile, "Compile the services' kernels, so that a later start need not.")
    health = add("health", _health, "Succeed only if a part on this machine is alive.")
    health.add_argument(
        "part", metavar="PART", help="gateway, a worker's queue, or a service host's HOST:PORT"
    )


def _serve(arguments: argparse.Namespace) -> None:
    from shapewise.launcher import launch

    launch.serve(workers=not arguments.no_workers)


def _gateway(arguments: argparse.Namespace) -> None:
    from shapewise_gateway import server

    server.serve()


def _host(arguments: argparse.Namespace) -> None:
    from shapewise_core.runtime import addresses, host

    services = tuple(map(known_service, arguments.services)) or addresses.offered_services()
    host.serve(services, arguments.listen or addresses.service_addresses(services[0])[0])


def _compile(arguments: argparse.Namespace) -> None:
    from shapewise_core.runtime import addresses, host

    host.Host(addresses.offered_services()).warm_up()


def _health(arguments: argparse.Namespace) -> None:
    from shapewise_core.runtime import health

    if (part := arguments.part) == "gateway":
        alive = health.ask_gateway("/healthz") is not None
    else:
        alive = health.worker_beats(part) if part in QUEUES else health.host_answers(part)
    if not alive:
        raise UnavailableError(f"{part} does not answer")


def _worker(arguments: argparse.Namespace) -> None:
    if arguments.queue:
        from shapewise_workers import worker

        worker.work(arguments.queue)
    else:
        from shapewise.launcher import launch

        launch.work()
