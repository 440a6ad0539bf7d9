// The functions in double precision, for the CPU. No argument is NaN.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

namespace weft::special::scalar {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
using std::numbers::pi;

inline bool is_whole(double x) { return x == std::floor(x); }
inline bool is_pole(double x) { return x <= 0 && is_whole(x); }
/// (-1)^n.
inline double parity(double n) { return is_whole(n / 2) ? 1 : -1; }

// elementary.cpp
double erf(double x);
double erfc(double x);
double erfcx(double x);
double ndtr(double x);
double log_ndtr(double x);
double gamma(double x);
double gammasgn(double x);
double rgamma(double x);
double logit(double x);
double xlogy(double x, double y);
double ellipk(double m);
double ellipe(double m);
/// The parts of ellipk whose integrands have cos² and sin² as factors.
double elliptic_b(double m);
double elliptic_d(double m);
double fresnel_s(double x);
double fresnel_c(double x);

// through_boost.cpp
double erfinv(double x);
double erfcinv(double x);
double ndtri(double x);
double gammaln(double x);
double digamma(double x);
double polygamma(double n, double x);
double gammainc(double a, double x);
double gammaincc(double a, double x);
double gammaincinv(double a, double y);
double gammainccinv(double a, double y);
/// The derivative of gammainc.
double gamma_density(double a, double x);
double beta(double a, double b);
double betaln(double a, double b);
double betainc(double a, double b, double x);
double betaincc(double a, double b, double x);
double betaincinv(double a, double b, double y);
double beta_density(double a, double b, double x);
double j0(double x);
double j1(double x);
double y0(double x);
double y1(double x);
double i0(double x);
double i1(double x);
double k0(double x);
double k1(double x);
double i0e(double x);
double i1e(double x);
double k0e(double x);
double k1e(double x);
double airy_ai(double x);
double airy_ai_prime(double x);
double airy_bi(double x);
double airy_bi_prime(double x);
double hyp1f1(double a, double b, double x);

// hypergeometric.cpp
double hyp2f1(double a, double b, double c, double x);

// legendre.cpp
double eval_legendre(double n, double x);
double lpmv(double m, double v, double x);
/// sph_harm_y at an azimuth of 0.
double spherical_legendre(double n, double m, double theta);

}  // namespace weft::special::scalar
