// From libslurm's messages to ueguard's view of the cluster.
#pragma once

#include "plugin/slurm/calls.hpp"
#include "predictor/domain/cluster_view.hpp"

namespace ueguard::slurm {

ClusterSetup to_setup(const slurm_conf_t& config);
// Without its partitions.
ClusterNode to_node(const node_info_t& record);
// Without its nodes, and with no OverTimeLimit in its deadline.
ClusterJob to_job(const slurm_job_info_t& record);

ClusterView to_view(const slurm_conf_t& config, const partition_info_msg_t& partitions,
                    const node_info_msg_t& nodes, const job_info_msg_t& jobs);

}  // namespace ueguard::slurm
