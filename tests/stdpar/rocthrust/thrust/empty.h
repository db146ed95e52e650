// clang's driver refuses --hipstdpar unless this folder exists.
