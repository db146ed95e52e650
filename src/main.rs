//! The `hetlink` command.

fn main() -> anyhow::Result<()> {
    let mut words = std::env::args_os().skip(1).skip_while(|word| word.as_encoded_bytes().starts_with(b"--"));
    let compiler = words.next().ok_or_else(|| anyhow::anyhow!("no compiler given"))?;
    Err(std::os::unix::process::CommandExt::exec(std::process::Command::new(compiler).args(words)).into())
}
