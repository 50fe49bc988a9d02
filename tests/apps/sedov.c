/* A Sedov blast in spherical shells that move with the gas: a staggered Lagrangian scheme with von
 * Neumann and Richtmyer's viscosity. */
#include <err.h>
#include <math.h>

#include "tests/apps/app.h"

#define GAMMA 1.4
/* For this gamma, Sedov's solution has the shock at (E t^2 / (ALPHA rho))^(1/5). */
#define ALPHA 0.851
#define COURANT 0.5
#define RELATIVE_TOLERANCE 1e-8

static int zones;
/* At the nodes, which are one more than the zones. */
static double *radius, *velocity, *force, *node_mass;
static double *mass, *volume, *growth, *density, *energy, *pressure, *viscosity, *sound_speed;
static double* width;

static double shell_volume(int zone) {
  const double inner = radius[zone], outer = radius[zone + 1];
  return 4 * M_PI / 3 * (outer * outer * outer - inner * inner * inner);
}

static void allocate(void) {
  const struct {
    const char* name;
    double** array;
    int extra;
  } arrays[] = {
      {"radius", &radius, 1},           {"velocity", &velocity, 1},   {"force", &force, 1},
      {"node_mass", &node_mass, 1},     {"mass", &mass, 0},           {"volume", &volume, 0},
      {"growth", &growth, 0},           {"density", &density, 0},     {"energy", &energy, 0},
      {"pressure", &pressure, 0},       {"viscosity", &viscosity, 0}, {"width", &width, 0},
      {"sound_speed", &sound_speed, 0},
  };
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; ++i) {
    *arrays[i].array = new_array(arrays[i].name, zones + arrays[i].extra, sizeof(double));
  }
}

/* Cold gas of density 1 out to radius 1, with all the energy in the first zone. */
static void set_up(double blast) {
  allocate();
  for (int i = 0; i <= zones; ++i) radius[i] = (double)i / zones;
  for (int i = 0; i < zones; ++i) {
    mass[i] = volume[i] = shell_volume(i);
    node_mass[i] += mass[i] / 2;
    node_mass[i + 1] += mass[i] / 2;
    width[i] = radius[i + 1] - radius[i];
    density[i] = 1;
  }
  energy[0] = blast / mass[0];
  ueguard_feature("zones", zones);
}

static void apply_equation_of_state(void) {
  for (int i = 0; i < zones; ++i) {
    pressure[i] = (GAMMA - 1) * density[i] * energy[i];
    sound_speed[i] = sqrt(GAMMA * (GAMMA - 1) * energy[i]);
  }
}

static double stable_step(void) {
  double fastest = 0;
  for (int i = 0; i < zones; ++i) {
    const double rate = (sound_speed[i] + 4 * fabs(velocity[i + 1] - velocity[i])) / width[i];
    if (rate > fastest) fastest = rate;
  }
  return COURANT / fastest;
}

/* The centre and the outer wall stand still. */
static void find_forces(void) {
  for (int i = 1; i < zones; ++i) {
    const double area = 4 * M_PI * radius[i] * radius[i];
    force[i] = area * (pressure[i - 1] + viscosity[i - 1] - pressure[i] - viscosity[i]);
  }
}

static void move_nodes(double kick, double step) {
  for (int i = 1; i < zones; ++i) {
    velocity[i] += kick * force[i] / node_mass[i];
    radius[i] += step * velocity[i];
  }
  for (int i = 0; i < zones; ++i) {
    const double now = shell_volume(i);
    if (!(now > 0)) errx(1, "zone %d has turned inside out", i);
    growth[i] = now - volume[i];
    volume[i] = now;
    density[i] = mass[i] / now;
    width[i] = radius[i + 1] - radius[i];
  }
}

/* The work is that of the mean of the old pressure and the new, which an ideal gas gives exactly.
 */
static void heat_zones(void) {
  for (int i = 0; i < zones; ++i) {
    const double closing = velocity[i] - velocity[i + 1];
    viscosity[i] = closing > 0 ? density[i] * closing * (1.5 * closing + 0.3 * sound_speed[i]) : 0;
    const double work = (pressure[i] / 2 + viscosity[i]) * growth[i] / mass[i];
    energy[i] = (energy[i] - work) / (1 + (GAMMA - 1) / 2 * growth[i] / volume[i]);
    if (energy[i] < 1e-30) energy[i] = 0;
  }
}

static double shock_radius(void) {
  int steepest = 0;
  for (int i = 1; i < zones; ++i) {
    if (viscosity[i] > viscosity[steepest]) steepest = i;
  }
  return (radius[steepest] + radius[steepest + 1]) / 2;
}

void solve(void) {
  const double blast = deck_value("energy", 0, 0), end = deck_value("time", 0, 0);
  zones = (int)deck_value("zones", 0, 0);
  if (zones < 2) errx(2, "a deck has at least 2 zones");
  set_up(blast);
  apply_equation_of_state();
  /* The steps start short and grow slowly, since the first are the most violent. */
  double time = 0, step = stable_step() / 100;
  while (time < end) {
    const double last = step;
    step = fmin(fmin(stable_step(), 1.1 * last), end - time);
    find_forces();
    ueguard_step(time, end);
    move_nodes((last + step) / 2, step);
    ueguard_step(time, end);
    heat_zones();
    apply_equation_of_state();
    time += step;
    ueguard_step(time, end);
  }
  report("origin_energy", energy[0], RELATIVE_TOLERANCE * fabs(energy[0]));
  const double exact = pow(blast * end * end / ALPHA, 0.2);
  check_answer(shock_radius(), exact, 0.03 * exact);
}
