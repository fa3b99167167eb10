functions {
  #include likelihood.stan
}
data {
  #include data.stan
}
transformed data {
  array[E] real levels = linspaced_array(E, 1, E);
}
parameters {
  vector[6] effect;
  vector[6] log_eta_squared;
  vector[6] log_rho_squared;
  vector[6] log_s_squared;
  matrix[E, 6] z;
}
model {
  effect ~ std_normal();
  log_eta_squared ~ normal(-2, 1);
  log_rho_squared ~ normal(-2, 1);
  log_s_squared ~ normal(-2, 1);
  to_vector(z) ~ std_normal();

  matrix[E, 6] linear;
  for (p in 1:6) {
    real length_scale = inv_sqrt(2 * exp(log_rho_squared[p]));
    matrix[E, E] smooth = gp_exp_quad_cov(levels, exp(log_eta_squared[p] / 2), length_scale);
    linear[:, p] = effect[p] + cholesky_decompose(add_diag(smooth, exp(log_s_squared[p]))) * z[:, p];
  }
  array[E] vector[6] natural;
  for (e in 1:E) natural[e] = inverse_link(linear[e]');
  choice ~ ewa(natural, experience, starts, payoff, counts, seen_choice, seen_experience, K);
}
