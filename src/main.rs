//! The `hetlink` command.

fn main() -> std::process::ExitCode {
    hetlink::cli::main()
}
