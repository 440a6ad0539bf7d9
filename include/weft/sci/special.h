// Special functions of real arguments, with SciPy's conventions. Operands broadcast and promote;
// integers give f32, and plain numbers alone give f64 on the CPU. Outside its domain a function
// gives NaN.
#pragma once

#include "weft/tensor.h"

namespace weft::special {

Tensor erf(const Operand& x);
Tensor erfc(const Operand& x);
/// exp(x²) erfc(x).
Tensor erfcx(const Operand& x);
Tensor erfinv(const Operand& x);
Tensor erfcinv(const Operand& x);
/// The standard normal distribution function, its inverse and its logarithm.
Tensor ndtr(const Operand& x);
Tensor ndtri(const Operand& x);
Tensor log_ndtr(const Operand& x);

Tensor gamma(const Operand& x);
/// log |Γ(x)|, and the sign that it lacks.
Tensor gammaln(const Operand& x);
Tensor gammasgn(const Operand& x);
/// 1 / Γ(x).
Tensor rgamma(const Operand& x);
Tensor digamma(const Operand& x);
/// The n-th derivative of digamma.
Tensor polygamma(const Operand& n, const Operand& x);
/// The regularised lower and upper incomplete functions, and their inverses in x. They have no
/// derivative with respect to a.
Tensor gammainc(const Operand& a, const Operand& x);
Tensor gammaincc(const Operand& a, const Operand& x);
Tensor gammaincinv(const Operand& a, const Operand& y);
Tensor gammainccinv(const Operand& a, const Operand& y);

Tensor beta(const Operand& a, const Operand& b);
/// log |B(a, b)|.
Tensor betaln(const Operand& a, const Operand& b);
/// The regularised incomplete function, its complement and its inverse in x. They have no
/// derivative with respect to a or b.
Tensor betainc(const Operand& a, const Operand& b, const Operand& x);
Tensor betaincc(const Operand& a, const Operand& b, const Operand& x);
Tensor betaincinv(const Operand& a, const Operand& b, const Operand& y);

// Bessel functions.
Tensor j0(const Operand& x);
Tensor j1(const Operand& x);
Tensor y0(const Operand& x);
Tensor y1(const Operand& x);
Tensor i0(const Operand& x);
Tensor i1(const Operand& x);
Tensor k0(const Operand& x);
Tensor k1(const Operand& x);
/// Times exp(-|x|).
Tensor i0e(const Operand& x);
Tensor i1e(const Operand& x);
/// Times exp(x).
Tensor k0e(const Operand& x);
Tensor k1e(const Operand& x);

/// The complete elliptic integrals, of the parameter m = k².
Tensor ellipk(const Operand& m);
Tensor ellipe(const Operand& m);

/// The same as sigmoid, and its inverse.
Tensor expit(const Operand& x);
Tensor logit(const Operand& x);
/// x log y, and 0 where x is 0.
Tensor xlogy(const Operand& x, const Operand& y);

// The rest compute on the host, so they wait for a GPU, and return on their operands' device. They
// have no derivatives with respect to parameters, degrees and orders.

Tensor hyp1f1(const Operand& a, const Operand& b, const Operand& x);
/// Infinite past x = 1, unless it is a rational function.
Tensor hyp2f1(const Operand& a, const Operand& b, const Operand& c, const Operand& x);

struct Airy {
  Tensor ai, ai_prime, bi, bi_prime;
};
Airy airy(const Operand& x);

/// The integrals of sin(πt² / 2) and cos(πt² / 2) from 0.
struct Fresnel {
  Tensor s, c;
};
Fresnel fresnel(const Operand& x);

// These three give NaN for a degree or an order above a million.
Tensor eval_legendre(const Operand& n, const Operand& x);
/// The associated function of integer order m and real degree v, with the Condon-Shortley phase.
Tensor lpmv(const Operand& m, const Operand& v, const Operand& x);
/// The complex harmonic of degree n and order m, at the polar angle theta and the azimuth phi.
Tensor sph_harm_y(const Operand& n, const Operand& m, const Operand& theta, const Operand& phi);

}  // namespace weft::special
