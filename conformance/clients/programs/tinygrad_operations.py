"""tinygrad's generated kernels against numpy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from tinygrad import Device, Tensor  # type: ignore[import-not-found]


def main() -> None:
    assert Device.DEFAULT == "CL"
    random = np.random.default_rng(1)
    a, b = random.standard_normal((2, 256, 256), np.float32)
    images = random.standard_normal((4, 3, 32, 32), np.float32)
    filters = random.standard_normal((8, 3, 3, 3), np.float32)
    windows = sliding_window_view(images, (3, 3), (2, 3))
    x, y = Tensor(a), Tensor(b)
    (gradient,) = (x @ y).relu().sum().gradient(x)
    results = {
        "elementwise": ((x * y + 1).sin() + x.abs().sqrt(), np.sin(a * b + 1) + np.sqrt(abs(a))),
        "matmul": (x @ y, a @ b),
        "sum": (x.sum(), a.sum(dtype=float)),
        "argmax": (x.argmax(1), a.argmax(1)),
        "softmax": (x.softmax(1), np.exp(a) / np.exp(a).sum(1, keepdims=True)),
        "cumsum": (x.cumsum(1), a.cumsum(1)),
        "sort": (x[0].sort()[0], np.sort(a[0])),
        "conv2d": (
            Tensor(images).conv2d(Tensor(filters)),
            np.einsum("ncyxij,fcij->nfyx", windows, filters),
        ),
        "max_pool2d": (Tensor(images).max_pool2d(), images.reshape(4, 3, 16, 2, 16, 2).max((3, 5))),
        "gradient": (gradient, (a.astype(float) @ b > 0) @ b.T),
    }
    for name, (tensor, expected) in results.items():
        assert_allclose(tensor.numpy(), expected, rtol=1e-3, atol=1e-3, err_msg=name)
    print("all correct")


if __name__ == "__main__":
    main()
