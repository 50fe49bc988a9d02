// Compares the learners and mixes on one kind of fault, and makes the model. Every choice rests on
// the training decks, each scored by a model of the others; the held-out decks only measure.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "predictor/fault/fault_model.hpp"
#include "predictor/fault/share.hpp"
#include "predictor/fault/tally.hpp"
#include "predictor/learn/learner.hpp"

namespace ueguard {

struct StudyOptions {
  fault_features features = FAULT_HARDWARE;
  double catch_rate = 0.99;
  std::uint64_t seed = 1;
  std::uint64_t threads = 0;  // for every core
  // Otherwise only each learner's best is measured.
  bool every_mix = false;
};

struct Recipe {
  Learner learner = Learner::forest;
  Sampling sampling = Sampling::under;
  // Of the rows that it learns from.
  int error_percent = 0;

  // "20-80", innocuous first.
  std::string mix() const;
};

struct Candidate {
  Recipe recipe;
  // The very models that set the threshold, all of which must pass a fault. One trained anew on
  // every deck would score on another scale, and miss more errors than the threshold allows.
  Committee members;
  double threshold = 0;
  Share passed_in_training;
  // On the held-out decks.
  Share caught;
  Share passed;
};

struct Importance {
  std::string feature;
  double share = 0;
};

// Shares of the faults anywhere in the held-out runs' memory and time.
struct Survival {
  // In an annotated program's named structures, at some stage. All of an unmodified one is covered.
  double covered = 0;
  // Never touched again, so that they need no handler.
  double untouched = 0;
  // Touched, passed and innocuous.
  double passed = 0;

  double total() const { return untouched + passed; }
  // What the handler spares a job of the faults that would otherwise end it.
  double passed_of_touched() const {
    return passed > 0 ? std::min(1.0, passed / (1 - untouched)) : 0;
  }
};

struct Study {
  std::vector<Candidate> candidates;
  // The tree model that passed the most in training.
  std::size_t chosen = 0;
  std::unique_ptr<FaultModel> model;
  // Highest first: each feature's share of the AUC that is lost by shuffling them one at a time.
  std::vector<Importance> importances;
  // Held-out trials outside what was trained, which always go to recovery.
  Share untrained;
  // An unmodified program's held-out trials whose memory was never touched again. No learner is
  // credited with them.
  std::size_t untouched = 0;
  Survival survival;
};

// `evidence` has one kind of trial, and decks held out. Throws an Error if it has too few errors to
// show the catch rate. `show` gets the share of the work that is done.
Study study_faults(const FaultEvidence& evidence, const StudyOptions& options,
                   const std::function<void(double)>& show = {});

}  // namespace ueguard
