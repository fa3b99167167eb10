// P terms, each varying by individual, correlated and non-centred.
vector[P] effect;
vector<lower=0>[P] spread;
cholesky_factor_corr[P] correlation_factor;
matrix[P, J] z;
