version: v2
lint:
  use:
    - STANDARD
    - COMMENT_RPC
    - COMMENT_SERVICE
    - COMMENT_FIELD
  except:
    # Submitting, reading, watching and cancelling a job all answer with the job.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore:
    - google
