from .conll import read_conll as read_conll
from .conll import write_conll as write_conll
from .document import Document as Document
from .fasta import read_fasta as read_fasta
from .letor import read_letor as read_letor
from .letor import write_letor as write_letor
from .meme import write_meme as write_meme
