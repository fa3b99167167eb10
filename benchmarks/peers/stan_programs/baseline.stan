functions {
  #include likelihood.stan
}
data {
  #include data.stan
}
transformed data {
  int P = 6;
}
parameters {
  #include varying_parameters.stan
}
model {
  #include varying_model.stan
  effect ~ normal([-1, 0, 0, 0, 0, 0]', 1);

  array[J] vector[6] natural;
  for (j in 1:J) natural[j] = inverse_link(term[:, j]);
  choice ~ ewa(natural, individual, starts, payoff, counts, seen_choice, seen_experience, K);
}
