"""Train a small neural tagger with each structured loss. It needs PyTorch."""

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ssvmkit import datasets, structures
from ssvmkit.torch import hinge_loss, log_loss

N_LABELS, N_FEATURES, N_TRAINING = 5, 10, 300


class Tagger(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.emissions = torch.nn.Sequential(
            torch.nn.Linear(N_FEATURES, 32), torch.nn.Tanh(), torch.nn.Linear(32, N_LABELS)
        )
        self.transitions = torch.nn.Parameter(torch.zeros(N_LABELS, N_LABELS))

    def forward(self, tokens):
        return self.emissions(tokens), self.transitions


def padded(X, y):
    tokens, tags = (
        pad_sequence(list(map(torch.tensor, part)), batch_first=True) for part in (X, y)
    )
    return tokens.float(), tags, torch.tensor(list(map(len, y)))


def main():
    X, y = datasets.make_chains(500, n_labels=N_LABELS, n_features=N_FEATURES, random_state=0)
    tokens, tags, lengths = padded(X[:N_TRAINING], y[:N_TRAINING])
    test_tokens, _, test_lengths = padded(X[N_TRAINING:], y[N_TRAINING:])
    chain = structures.Chain()
    for loss in hinge_loss, log_loss:
        torch.manual_seed(0)
        tagger = Tagger()
        optimizer = torch.optim.Adam(tagger.parameters(), lr=0.02)
        for _ in range(10):
            for batch in torch.randperm(N_TRAINING).split(32):
                optimizer.zero_grad()
                scores = tagger(tokens[batch])
                loss(chain, *scores, y=tags[batch], lengths=lengths[batch]).mean().backward()
                optimizer.step()
        with torch.no_grad():
            emissions, transitions = tagger(test_tokens)
        guess = chain.argmax(emissions, transitions.detach(), lengths=test_lengths)
        accuracy = np.mean(guess[guess >= 0] == np.concatenate(y[N_TRAINING:]))
        print(f"{loss.__name__}: {accuracy:.1%} of the test tokens are right")


if __name__ == "__main__":
    main()
