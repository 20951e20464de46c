"""What problems and losses share so that scikit-learn can clone, tune and classify them."""

import copy
import functools
import inspect
from typing import Any, Self

from sklearn.utils import ClassifierTags, RegressorTags, Tags

_signature = functools.lru_cache(inspect.signature)


class Component:
    """A part of an estimator, whose constructor arguments can be tuned as `part__name`.

    Unlike an estimator, a subclass may have any constructor: arguments that it does not keep
    under their own names are simply not tunable.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        names = list(_signature(type(self).__init__).parameters)[1:]
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments in place."""
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}; it has {sorted(known)}"
                )
            setattr(self, name, value)
        return self

    def update_tags(self, tags: Tags) -> None:
        """Tell scikit-learn what kind of estimator this part makes."""

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        defaults = _signature(type(self).__init__).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def tag_classifier(tags: Tags, multi_class: bool = True) -> None:
    tags.estimator_type = "classifier"
    tags.classifier_tags = ClassifierTags(multi_class=multi_class)


def tag_regressor(tags: Tags) -> None:
    tags.estimator_type = "regressor"
    tags.regressor_tags = RegressorTags()
