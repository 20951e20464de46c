"""DNA as the kernels read it: its coding, its k-mers and its shuffles."""
