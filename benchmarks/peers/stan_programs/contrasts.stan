functions {
  #include likelihood.stan
}
data {
  #include data.stan
}
transformed data {
  // Six intercepts, then after_change and after_migration for the four social parameters.
  int P = 14;
  vector[P] prior_scale = rep_vector(1, P);
  prior_scale[{5, 9, 13}] = rep_vector(0.3, 3);
  array[N] int cell;
  for (n in 1:N) cell[n] = 4 * (individual[n] - 1) + 2 * after_migration[n] + after_change[n] + 1;
}
parameters {
  #include varying_parameters.stan
}
model {
  #include varying_model.stan
  effect ~ normal(0, prior_scale);

  array[4 * J] vector[6] natural;
  for (j in 1:J) {
    for (migrated in 0:1) {
      for (changed in 0:1) {
        vector[6] linear = term[1:6, j];
        if (changed) linear[3:6] += term[7:10, j];
        if (migrated) linear[3:6] += term[11:14, j];
        natural[4 * (j - 1) + 2 * migrated + changed + 1] = inverse_link(linear);
      }
    }
  }
  choice ~ ewa(natural, cell, starts, payoff, counts, seen_choice, seen_experience, K);
}
