from .chunks import chunk_f1 as chunk_f1
from .chunks import chunk_scores as chunk_scores
from .coreference import coreference_scores as coreference_scores
from .coreference import pair_loss as pair_loss
from .parsing import attachment_score as attachment_score
from .ranking import mean_average_precision as mean_average_precision
from .ranking import ndcg_at_k as ndcg_at_k
from .ranking import precision_at_k as precision_at_k
