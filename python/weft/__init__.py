"""Tensors, training and language models on any GPU and on the CPU."""

from math import e, inf, nan, pi

from . import (
    autograd,
    decomposition,
    distributed,
    errors,
    fft,
    linalg,
    nn,
    optim,
    random,
    sparse,
    spatial,
    special,
    stats,
)
from ._convert import asarray, from_dlpack, tensor
from ._core import Tensor
from ._core import version as __version__
from ._core.ops import *
from ._creation import *
from ._dtype import *
from ._dtype_facts import finfo, iinfo, result_type
from ._npy import NpzFile, load, save, savez, savez_compressed
from ._polynomial import *
from ._products import *
from ._search import *
from ._select import *
from ._shape import *
from ._statistics import *
from .autograd import enable_grad, grad, is_grad_enabled, no_grad
from .chat import Chat, Reply
from .errors import Error
from .files import load_safetensors, safetensors_metadata, save_safetensors
from .fitting import Epoch, fit
from .generation import Generation, Token
from .kernels import CustomKernel, compile
from .models import Evaluation, Model, create_model, load_model
from .nn.functional import log_softmax, sigmoid, softmax
from .spatial.distance import cdist, pdist, squareform
from .text import ChatTemplate, Tokenizer, load_tokenizer, train_tokenizer
from .training import RunSummary, TrainingRun, train

newaxis = None
