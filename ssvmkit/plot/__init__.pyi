from .history import convergence as convergence
from .links import document_links as document_links
from .logo import motif_logo as motif_logo
from .summary import motif_summary as motif_summary
