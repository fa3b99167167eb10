int<lower=0> N;  // rows, ordered by individual and then time
int<lower=1> J;  // individuals
int<lower=2> K;  // options
int<lower=1> D;  // most demonstrators seen at once
int<lower=2> E;  // levels of experience
array[N] int<lower=1, upper=J> individual;
array[N] int<lower=0, upper=1> starts;
array[N] int<lower=1, upper=K> choice;
vector[N] payoff;
array[N] vector<lower=0>[K] counts;
array[N, D] int<lower=0, upper=K> seen_choice;  // 0: nobody
array[N] vector[D] seen_experience;
array[N] int<lower=1, upper=E> experience;
array[N] int<lower=0, upper=1> after_change;
array[N] int<lower=0, upper=1> after_migration;
