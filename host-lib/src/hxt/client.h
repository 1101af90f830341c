#ifndef KSI_HXT_CLIENT_H
#define KSI_HXT_CLIENT_H

#include "hxt/secrets.h"

struct ks_hxt_client {
    ksi_hxt_layout layout;
    ksi_hxt_secrets secrets;
    ks_buffer counts; /* the note, then entries in the order of their hashes; empty until loaded */
};

typedef struct ksi_hxt_reply {
    uint64_t count;
    ks_bytes payload;
} ksi_hxt_reply;

KS_CHECKED ks_status ksi_hxt_request_new(ks_buffer *request, const ks_hxt_client *client,
                                         uint8_t step, size_t count, size_t size);

/* Sends a request if `status` is KS_OK, frees it, and checks that the reply is to this request. */
KS_CHECKED ks_status ksi_hxt_send(const ks_hxt_link *link, ks_buffer *request, ks_status status,
                                  ksi_hxt_reply *reply);

/* The counts have been loaded. */
uint32_t ksi_hxt_count_of(const ks_hxt_client *client, ksi_hxt_hash word);

#endif
