// The verbs that libibverbs reaches through a context or a queue pair, not by their names.
#pragma once

#include "device.hpp"

namespace soft_efa {

ibv_cq_ex* create_queue(ibv_context* context, ibv_cq_init_attr_ex* wanted);
int poll_plain(ibv_cq* cq, int room, ibv_wc* entries);
int arm(ibv_cq* cq, int solicited_only);

ibv_qp* create_pair(ibv_context* context, ibv_qp_init_attr_ex* wanted);
void set_posting_verbs(ibv_qp_ex& pair);
int post_send(ibv_qp* plain, ibv_send_wr* wr, ibv_send_wr** bad);
int post_receive(ibv_qp* qp, ibv_recv_wr* wr, ibv_recv_wr** bad);

}  // namespace soft_efa
